"""The invented firms, projects and trades that packs are dressed in."""

from msgspec import Struct


class Trade(Struct, frozen=True):
    name: str
    firm_endings: tuple[str, ...]
    items: dict[str, str]
    """Each schedule item's description, with the material delivered for it."""


FIRM_NAMES = (
    "Ambrevale", "Brackwyn", "Corvenna", "Dunmarrow", "Elsquith", "Fennorick", "Galdermoor", "Hestwyck",
    "Irrendale", "Jorvane", "Kelmarrow", "Lorrowgate", "Marnequay", "Norvessel", "Orrowmere", "Pellagrove",
    "Quennick", "Rathmerle", "Selvarrow", "Tarnwhistle", "Ulvermoss", "Vantrelle", "Wexmarsh", "Yarrowick",
)  # fmt: skip

PROJECTS = (
    "a community hospital wing", "a middle school", "a bus maintenance depot", "a county courthouse",
    "a cold-storage warehouse", "a university laboratory", "a fire station", "a six-storey apartment block",
    "an aquatic centre", "a regional airport concourse", "a water treatment office", "a concert hall",
)  # fmt: skip

BASES = ("quantity survey", "walk-down", "installed count")
ADDED_SCOPE = ("Added scope", "Design revision", "Field condition", "Owner upgrade", "Added quantities")
DELETED_SCOPE = ("Deleted scope", "Credit for substitution", "Reduced quantities")
NAMED_SCOPE = {
    "Night-shift premium": "night-shift", "Loading dock extension": "loading dock",
    "Penthouse redesign": "penthouse", "Seismic restraint upgrade": "seismic",
    "East lobby revisions": "east lobby", "Winter protection": "winter protection",
    "Mezzanine addition": "mezzanine", "Kitchen relocation": "kitchen",
    "Link bridge tie-in": "link bridge", "Acceleration, phase B": "acceleration",
    "Server room fit-out": "server room", "Atrium rework": "atrium",
}  # fmt: skip
"""A change order's description in the hard set, with what a desk calls it."""

TRADES = (
    Trade("electrical", ("Electric", "Power Systems"), {
        "Duct bank": "PVC conduit", "Service entrance": "copper cable", "Transformers": "dry-type units",
        "Distribution panels": "panelboards", "Cable tray": "ladder tray", "Branch circuits": "wire reels",
        "Interior lighting": "luminaires", "Standby generator": "transfer switch",
        "Lightning protection": "air terminals",
    }),
    Trade("plumbing", ("Plumbing", "Pipeworks"), {
        "Underslab drainage": "cast-iron pipe", "Waste and vent stacks": "pipe and couplings",
        "Domestic water mains": "copper tube", "Roof drains": "drain bodies", "Gas piping": "steel pipe",
        "Water heaters": "storage tanks", "Booster pumps": "pump skid", "Fixtures and trim": "lavatories",
        "Pipe insulation": "insulation sleeves",
    }),
    Trade("mechanical", ("Mechanical", "Air Systems"), {
        "Chillers": "chiller sections", "Boilers": "flue sections", "Hydronic piping": "pipe and valves",
        "Air handling units": "fan sections", "Supply ductwork": "spiral duct", "Exhaust fans": "roof fans",
        "Terminal units": "VAV boxes", "Grilles and diffusers": "diffusers", "Controls": "sensors",
    }),
    Trade("structural steel", ("Steel", "Ironworks"), {
        "Anchor bolts and embeds": "anchor rods", "Columns": "wide-flange columns", "Floor beams": "beams",
        "Bracing": "hollow sections", "Roof joists": "open-web joists", "Metal deck": "deck bundles",
        "Stairs": "stringers and pans", "Guardrails": "rail sections", "Entrance canopy": "canopy frames",
    }),
    Trade("concrete", ("Concrete", "Foundations"), {
        "Footings": "reinforcing bar", "Grade beams": "bar cages", "Foundation walls": "waterstop",
        "Slab on grade": "welded mesh", "Columns and cores": "bar couplers", "Elevated decks": "tendons",
        "Precast stairs": "precast flights", "Equipment pads": "dowels", "Site paving": "joint filler",
    }),
    Trade("drywall and ceilings", ("Interiors", "Wall Systems"), {
        "Exterior stud framing": "steel studs", "Sheathing": "glass-mat board", "Shaft walls": "liner panels",
        "Partition framing": "studs and track", "Acoustic insulation": "mineral wool batts",
        "Wallboard, levels 1 to 4": "gypsum board", "Soffits": "furring channel",
        "Ceiling grid": "grid tees", "Ceiling panels": "acoustic tile",
    }),
    Trade("roofing", ("Roofing", "Roof Systems"), {
        "Vapour barrier": "barrier rolls", "Tapered insulation": "foam board", "Cover board": "cover board",
        "Membrane, main roof": "membrane rolls", "Standing-seam roof": "metal panels",
        "Flashing and coping": "sheet metal", "Gutters": "gutter lengths", "Skylights": "skylight units",
        "Terrace pavers": "pavers and pedestals",
    }),
    Trade("glazing", ("Glass", "Facades"), {
        "Curtain wall anchors": "anchor plates", "Curtain wall framing": "mullions",
        "Vision glass": "insulated units", "Spandrel panels": "spandrel glass", "Storefront": "frames",
        "Punched windows": "window units", "Entrance doors": "door leaves", "Sunshades": "louvre blades",
        "Interior glazing": "tempered lites",
    }),
    Trade("fire protection", ("Fire Protection", "Sprinkler"), {
        "Fire service main": "ductile-iron pipe", "Backflow assembly": "check valves",
        "Fire pump": "pump and controller", "Standpipes": "grooved pipe", "Cross mains": "pipe and hangers",
        "Branch lines": "threaded pipe", "Sprinkler heads": "pendent heads", "Dry system": "air compressor",
        "Hose cabinets": "cabinets",
    }),
    Trade("masonry", ("Masonry", "Brick and Stone"), {
        "Foundation block": "concrete block", "Stair and lift shafts": "fire-rated block",
        "Block partitions": "lightweight block", "Lintels": "steel angles", "Cavity insulation": "foam board",
        "Brick veneer": "face brick", "Cast stone sills": "cast stone", "Stone base": "granite panels",
        "Screen walls": "split-face block",
    }),
)  # fmt: skip
