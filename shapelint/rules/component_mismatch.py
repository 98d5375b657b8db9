from shapelint.rules.text import RuleText, create_examples

TEXT = RuleText(
    "component-mismatch",
    "warning",
    "a layer, loss or autograd operation that fails for sizes that its interface allows",
    """
    A batch of one, a square image, equal widths or a default argument can hide a mismatch. So each
    component is also analyzed alone, on sizes that are all different, and its backward pass is given a
    gradient with the shape of its output. The message names arguments for which it fails. If the component
    is not meant to accept them, assert that in its constructor or its forward pass.
    """,
    *create_examples(
        """
    class Flatten:
        def forward(self, x):
            self.count, self.height, self.width = x.shape
            return x.reshape(self.count, -1)

        def backward(self, gradient):
            return gradient.reshape(self.count, self.height, ???)
    """,
        "self.height",
        "self.width",
    ),
)
