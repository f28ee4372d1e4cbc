"""Values of the optional code index that the store must know. The core uses none of them."""
