"""What turns lessons and widgets into things to hand out."""
