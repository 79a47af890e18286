"""The description of the graph, its launch files and the ffmodel command."""
