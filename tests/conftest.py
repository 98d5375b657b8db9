import os

# Syntax that is not modelled is quiet for users, but must fail a test. Child processes inherit this.
os.environ["SHAPELINT_STRICT"] = "1"
