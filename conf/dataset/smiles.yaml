# Your own molecules, as a table of SMILES: dataset.path=FILE. Needs the extra `molecules`.
name: null  # null: the file's stem
_target_: runners.graphs.collections.smiles.load_smiles
path: null
scaffolds: split  # the usual scaffold split; folds: ten folds of whole scaffolds; ignore: plain folds

# Columns, by name or by position from 1. With null they are found by their names and contents.
smiles_column: null
label_column: null     # none: the table has no labels
id_column: null        # none: the rows are numbered from 1
attribute_columns: []  # numbers about each molecule to learn from, such as [logP,dose]
keep_columns: []       # to keep although they repeat the class
ignore_columns: []     # a column of train and test that is not to be the split

# For files that cannot tell. A message names the key when one is needed.
sheet: null     # of a workbook, by name or position
encoding: null  # such as cp1251
header: null
separator: null
hashtags: null
decimal: null
missing: null   # the words for no label, in place of NA, unknown and the like
