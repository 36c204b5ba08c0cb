"""The DVC project: its parameters, where its artifacts live, and how to start one."""
