"""Code that takes whole rows, such as blocks. A family's layout puts its cases into them."""
