"""Which claim options bear on which operations."""

from collections.abc import Iterable

from halfcheck._core.claims import OF_CALLS, Claim
from halfcheck._core.ops import Op
from halfcheck._core.spec import spec_of


def unused_claims(
    stated: Claim, held: Iterable[tuple[Op, Claim]], with_reference: bool = False
) -> list[str]:
    """The stated options that bear on none of the operations, each with the claim it is held to.

    An option that `op-claims` overrides for an operation does not bear on it.
    """
    held, unused = list(held), []
    for name, value in stated.stated().items():
        option = name.replace("-", "_")
        if option not in OF_CALLS and not any(
            claim.stated().get(name) == value and spec_of(op, claim).uses(option, with_reference)
            for op, claim in held
        ):
            unused.append(name)
    return unused
