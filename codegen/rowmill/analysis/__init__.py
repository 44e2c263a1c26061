"""What `check` and `diff` find out about a plan, beyond what it takes to make one."""
