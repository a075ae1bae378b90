def gcd(a b) if b == 0 then a else gcd(b, a - a / b * b)
