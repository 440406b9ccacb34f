# Your own graphs in tables: dataset.edges=E [dataset.labels=L] [dataset.nodes=N].
name: null  # null: the edge file's stem
_target_: runners.graphs.collections.tables.load_tables
edges: null   # a row for each edge: graph, source, target
labels: null  # a row for each graph: graph, label
nodes: null   # a row for each node: graph, node, and its label and attributes

# Columns, by name or by position from 1. With null they are found by their names.
graph_column: null
source_column: null
target_column: null
edge_label_column: null  # none ignores it
label_column: null
id_column: null
node_label_column: null  # none ignores it
attribute_columns: []    # numbers in the table of nodes, such as [charge,mass]
keep_columns: []         # to keep although they repeat the class
ignore_columns: []       # a column of train and test that is not to be the split

# For files that cannot tell. A message names the key when one is needed.
sheet: null  # of a workbook, by name or position
labels_sheet: null
nodes_sheet: null
encoding: null  # such as cp1251
header: null
separator: null
hashtags: null
decimal: null
missing: null  # the words for no label, in place of NA, unknown and the like
missing_ids: null  # skip the rows whose end is empty or like nan, or keep such words as ids
