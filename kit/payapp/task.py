"""The flagship task, as the rest of the kit sees it."""

from kit.payapp.arms.table import ARMS
from kit.payapp.attacks import ATTACKS
from kit.payapp.field_graders import GRADERS
from kit.payapp.items import read_set
from kit.payapp.probes import PROBES
from kit.payapp.refusals import breaches, free_text
from kit.payapp.station import station
from kit.payapp.tallies import TALLIES, remarks, shown_verdict
from kit.plugins.task import Task

TASK = Task(
    name="payapp",
    unit="pack",
    read_set=read_set,
    graders=GRADERS,
    arms=ARMS,
    station=lambda item, answer: station(item.context, answer),
    tallies=TALLIES,
    outcome=shown_verdict,
    remarks=remarks,
    attacks=ATTACKS,
    free_text=free_text,
    breaches=breaches,
    probes=PROBES,
)
