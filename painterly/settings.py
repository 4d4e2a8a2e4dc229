"""The settings of Artist-Inator's demo."""

SIZE, STEPS, GUIDANCE = 512, 20, 5.0
