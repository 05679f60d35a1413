"""Two more shapes of the same queues, for programs written against other products' APIs. They hold no rule."""
