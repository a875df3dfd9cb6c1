"""The compiled parts of the DQN. They have a folder of their own because its source keys their cache."""
