"""Finding the text that an edit names, and replacing it in the file's own style.

`replacing` is the way in, and does an exact replacement alone. Failing that, `loose` searches without regard to line
endings, whitespace, quotes, dashes or how accents are stored. Such a match is not spelled as the caller spelled it, so
the new text is merged in rather than pasted: `style` does that line by line (endings, indentation), and calls
`punctuation` for what is within a line. If nothing matches, `nearest` finds the passage to show in the error. `patch`
uses all but `replacing` for its hunks. In these modules `sent` is text as the caller spelled it, and `real` is the same
text as the file does.
"""
