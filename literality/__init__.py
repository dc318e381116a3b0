"""How literally is this phrase meant, here?"""
