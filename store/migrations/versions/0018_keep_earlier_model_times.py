"""Keep a model's earlier times, on which the grades of closed assignments rest."""

from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    with op.batch_alter_table("model_times") as table:
        table.drop_constraint("pk_model_times", type_="primary")
        table.create_primary_key(
            "pk_model_times", ["problem", "problem_version", "language", "gpu", "clock", "submission_number"]
        )
