"""What scaled casts, quantizers and decoders share: a scale, and then a plain conversion."""
