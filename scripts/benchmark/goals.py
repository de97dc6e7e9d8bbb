"""A table of what the project aims at, beside what was measured."""

import statistics
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass

from report import print_line


@dataclass(frozen=True)
class Goal:
    title: str
    target: float
    floor: float
    is_share: bool = False
    by_worst: bool = False

    def combine(self, figures: Iterable[float]) -> float:
        return min(figures) if self.by_worst else statistics.geometric_mean(figures)

    def show(self, figure: float) -> str:
        return f"{figure:.0%}" if self.is_share else f"{figure:.2f}"


def print_goals(title: str, goals: Mapping[Goal, Mapping[str, float]], held_out: Container[str]) -> None:
    """Each goal has a figure for each of its rows. One that has no rows is left out."""
    if not any(goals.values()):
        return
    print()
    print_line(title, "Rows", "Figure", "Held out", "Target", "Floor", "Verdict", "Worst")
    for goal, figures in goals.items():
        if not figures:
            continue
        figure = goal.combine(figures.values())
        untuned = [value for label, value in figures.items() if label in held_out]
        verdict = "met" if figure >= goal.target else "over floor" if figure >= goal.floor else "MISSED"
        worst = min(figures, key=figures.__getitem__)
        print_line(goal.title, len(figures), goal.show(figure), goal.show(goal.combine(untuned)) if untuned else "",
                   goal.show(goal.target), goal.show(goal.floor), verdict, goal.show(figures[worst]), f"  {worst}")
