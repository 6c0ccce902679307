"""Computing a board from its data: figures, ranks, comparisons and conclusions."""
