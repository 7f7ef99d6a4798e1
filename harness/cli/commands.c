#include "harness/cli/commands.h"

#define SIDES "image port versus map qvm cpu floats json"

const Command commands[] = {
    {"targets", "", "List the targets.", "port json", "slicefuzz targets --port libmyport.so",
     command_targets},

    {"inspect", "IMAGE...", "Show an image's identity, sites and supported targets.", "json",
     "slicefuzz inspect Quake3-UrT-Ded.x86_64", command_inspect},

    {"fuzz", "[TARGET...]", "Search for divergences with libFuzzer and AFL++.",
     SIDES " engine time jobs out first seed no-corpus",
     "slicefuzz fuzz --port libmyport.so --time 8h --out night", command_fuzz},
    {"run", "CASE", "Show both observations of one case.", SIDES,
     "slicefuzz run night/findings/leaf-metadata.link.area2.json", command_run},

    {"replay", "[PATH...] [TARGET...]",
     "Check cases, corpora or findings; the recorded corpus by default.", SIDES " junit",
     "slicefuzz replay --port libmyport.so --junit report.xml", command_replay},

    {"triage", "PATH", "Minimize, group and explain a campaign, a case or a fuzzer's raw input.",
     SIDES " target out html", "slicefuzz triage night --html night.html", command_triage},

    {"matrix", "DIR [TARGET...]",
     "Run every target on every image in a directory, and group the images.",
     "port map qvm floats json jobs seed html",
     "slicefuzz matrix ~/.cache/slicefuzz/images/all --html builds.html", command_matrix},

    {"bench", "[TARGET...]", "Measure cases a second, beside the usual Unicorn harness.",
     "image port map qvm cpu floats json engine time seed corpus",
     "slicefuzz bench leaf-metadata --engine both", command_bench},

    {"corpus", "add|minimize|merge [PATH...]",
     "Add regression cases, minimize a corpus, or join corpora or campaigns.",
     "image map qvm out name json", "slicefuzz corpus minimize night --out corpus", command_corpus},

    {"coverage", "[TARGET...]", "Show what of the original a corpus or campaign reaches.",
     "image map qvm corpus html json", "slicefuzz coverage --corpus night --html coverage.html",
     command_coverage},

    {"qvm", "FILE", "List a game's cvar table, find uses in its bytecode, or run a function.",
     "callers refs call arg word returns shallow image json",
     "slicefuzz qvm zUrT43_qvm.pk3 --call 165352 --arg 0 --arg 1 --word 35002972=2", command_qvm},

    {"mutate", "[TARGET...]", "Score a corpus by the changes to the original that it notices.",
     "image map qvm corpus time jobs seed out json", "slicefuzz mutate leaf-store --out corpus",
     command_mutate},

    {"sweep", "[TARGET...]", "Run every case of a small domain.", SIDES " vary jobs out",
     "slicefuzz sweep leaf-metadata --vary leafs=0..6 --vary leafs.cluster=-1,7", command_sweep},

    {0},
};
