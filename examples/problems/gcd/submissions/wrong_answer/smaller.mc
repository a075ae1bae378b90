def gcd(a b) if a < b then a else b
