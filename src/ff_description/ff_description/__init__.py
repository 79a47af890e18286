"""The arms' URDFs and kinematics, and the table scene."""
