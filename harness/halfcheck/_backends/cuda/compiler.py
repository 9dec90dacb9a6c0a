from halfcheck._errors import UnavailableError


def build(*a):
    raise UnavailableError("todo")
