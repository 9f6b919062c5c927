"""What crosses a process or the network: specs, results and the queue's messages."""
