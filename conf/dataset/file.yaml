# Your own graph: dataset.edges=E [dataset.labels=L] [dataset.features=F].
name: null  # null: the edge file's stem
_target_: runners.graphs.readers.file.load
edges: null
labels: null
features: null
bipartite: false

# Columns, by name or by position from 1. With null they are found by their names and contents.
source_column: null
target_column: null
weight_column: null  # none ignores a column named weight
time_column: ${oc.select:task.time_column,null}
id_column: null
label_column: null
categorical_columns: []  # numbers that are codes, such as [zip,region]
ignore_columns: []

# For files that cannot tell. A message names the key when one is needed.
header: null
separator: null  # comma, semicolon, tab, space, pipe, or the character
hashtags: null  # whether a line that starts like #word is a row
decimal: null  # point or comma
time_format: null  # such as %d/%m/%Y
label_separator: null  # between the labels in one cell; none keeps the cell whole
missing: null  # the words for no label or no value, in place of NA, null, ? and the like
