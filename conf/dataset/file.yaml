# Your own graph: dataset.edges=E [dataset.labels=L] [dataset.features=F].
name: null  # null: the edge file's stem
_target_: runners.graphs.readers.file.load
edges: null
labels: null
features: null
bipartite: null  # true: the two ends are different kinds of node. null: as the file shows
directed: null   # true: each row is an arc from its source to its target

# Columns, by name or by position from 1. With null they are found by their names and contents.
source_column: null
target_column: null
weight_column: null  # none ignores a column named weight
time_column: ${oc.select:task.time_column,null}
id_column: null
label_column: null
categorical_columns: []  # numbers that are codes, such as [zip,region]
ignore_columns: []
keep_columns: []  # features to keep although they look like the label

# For files that cannot tell. A message names the key when one is needed.
format: null  # edges, adjlist, sif, matrix, mtx, graphml, gexf, gml, pajek or json
labels_format: null  # table, ordered or communities
features_format: null  # table, ordered, sparse or dense
sheet: null  # of a workbook, by name or position
labels_sheet: null
features_sheet: null
graph: null  # of a GraphML file with several, by id or position
encoding: null  # such as cp1251
header: null
separator: null  # comma, semicolon, tab, space, pipe, or the character
hashtags: null  # whether a line that starts like #word is a row
decimal: null  # point or comma
time_format: null  # such as %d/%m/%Y
label_separator: null  # between the labels in one cell; none keeps the cell whole
missing: null  # the words for no label or no value, in place of NA, null, ? and the like
missing_ids: null  # skip the rows whose end is empty or like nan, or keep such words as ids
