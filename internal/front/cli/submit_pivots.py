"""Makes pivot take its list of values as classic Spark does."""

from typing import Any


def adapt_group(module: Any) -> None:
    """Lets a value be any literal. The client refuses None, decimals and dates."""
    usual_pivot = module.GroupedData.pivot

    def pivot(self: Any, pivot_col: str, values: Any = None) -> Any:
        from pyspark.sql.connect.functions import lit

        grouped = usual_pivot(self, pivot_col)
        if values is not None:
            grouped._pivot_values = [lit(value) for value in values]
        return grouped

    module.GroupedData.pivot = pivot


def adapt_plan(module: Any) -> None:
    """Marks an empty list of values, for which the server would otherwise find its own.

    The other side is connect/dataframe/aggregate.go.
    """
    usual_plan = module.Aggregate.plan

    def plan(self: Any, session: Any) -> Any:
        relation = usual_plan(self, session)
        if self._pivot_values == []:
            relation.aggregate.pivot.values.add()
        return relation

    module.Aggregate.plan = plan
