"""What a caller can choose about an induction."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from handrail.validation import validated


class InductionSettings(BaseModel):
    """None lets the data decide. A report shows the values that were used."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    algorithm: Literal["cn2", "cn2-ordered", "ripper"] = "cn2"
    engine: Literal["handrail", "orange"] = "handrail"
    min_coverage: int | None = Field(default=None, ge=1, le=2**40)
    """The fewest rows that a rule may cover. In a list, rows that an earlier rule takes do not count."""
    max_length: int | None = Field(default=None, ge=1, le=32)
    """The most conditions in a rule."""
    max_size: int | None = Field(default=None, ge=1, le=2**40)
    """The most feature mentions in the whole set."""
    linear: bool = False
    """Allow conditions on two features, such as `y - 0.5 * x > 0.4`."""
    scoring: Literal["m-estimate", "laplace"] = "m-estimate"
    """How CN2 ranks rules. Laplace accuracy is the textbook's, and prefers narrow, pure rules."""
    beam_width: int = Field(default=3, ge=1, le=64)
    passes: int = Field(default=2, ge=0, le=100)
    """RIPPER's optimisation passes."""
    simplify: bool = True
    """Fit the rules to each other, and drop what does not pay for its size."""
    refit: bool = True
    """Learn the final rules from every row. Otherwise they never see the held-out rows."""
    seed: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _orange_can_do_it(self) -> Self:
        beyond_orange = {
            "algorithm ripper": self.algorithm == "ripper",
            "linear": self.linear,
            "max_size": self.max_size is not None,
        }
        for name, asked in beyond_orange.items():
            if asked and self.engine == "orange":
                raise ValueError(f"the orange engine does not offer {name}: use the handrail engine")
        return self

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """Build the settings, or raise a one-line InvalidInput."""
        return validated(cls, values)
