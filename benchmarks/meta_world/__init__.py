"""Task success on Meta-World. Its older MuJoCo needs an environment of its own."""
