"""`vectors generate`: choosing cases, getting their results, and laying them out."""
