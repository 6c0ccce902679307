"""Having people check the judges: the sample of items, and the sheet on which they label it."""
