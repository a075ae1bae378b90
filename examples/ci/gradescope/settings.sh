# The key need only be a submitter's: kiln keys add gradescope
KILN_URL=https://kiln.example.edu
KILN_KEY=replace-me
PROBLEM=sum
