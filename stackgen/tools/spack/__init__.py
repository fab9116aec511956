"""All that is particular to Spack."""
