"""The paper's method: a teacher model plays a Tutor, who knows the answer, and a Planner, who does not."""
