hint: A sum may not fit in 32 bits.
