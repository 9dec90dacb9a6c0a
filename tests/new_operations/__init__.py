"""Operations from outside the package. Each folder would work as it is in `_operations`."""
