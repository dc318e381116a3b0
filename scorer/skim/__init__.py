"""The evidence of `skim`, which reads only the words around a phrase."""
