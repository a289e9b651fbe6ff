# yaml-language-server: $schema=../schema/corpus.json
defaults:
  - /template/wollf@_here_
description: Half verified wolf programs, half general code against forgetting. The corpus of record until 2026-09-26.
files: [wollf-v2/wollf-mixed.jsonl]
expect: {sha256: afdecebefaa3f1e4deee276449f2a9e737fb8a63b3392f9f0999046a2c966d84, rows: 5160}
sources:
  wolffe-lang: {rows: 2580, changes: Excerpts may have been rewrapped or shortened to one clause.}
  magicoder: {rows: 1132}
  glaive: {rows: 1032, changes: Rows were converted to the wollf-sft/1 chat schema.}
  codealpaca:
    rows: 416
    changes: A seeded sample was converted to the wollf-sft/1 chat schema, with some rows put in replay classes.
generated_by: [qwen3-coder-30b, qwen3.6-35b-a3b, glm-4.7-flash]
params:
  teachers: {temperature: 0.7, top_p: 0.95, thinking: false}
  general_pool: {rows: 70000, seed: 20260908, fetched: "2026-08-27"}
tallies:
  legs: {total: 5160, parts: {wolf: 2580, general: 2580}}
  wolf rows by template:
    total: 2580
    parts:
      repair: 518
      explain-spec: 447
      oss-instruct: 442
      task-exit: 437
      task-stdout: 218
      diagnose: 197
      evol-instruct: 148
      diagnose-derived: 120
      translate: 53
  wolf rows by teacher: {total: 2580, parts: {qwen3-coder-30b: 1131, qwen3.6-35b-a3b: 1110, glm-4.7-flash: 339}}
  wolf rows by seed:
    total: 2580
    parts: {feature: 775, failing: 605, run: 590, spec clause: 447, synthetic failure: 110, polyglot: 53}
  wolf rows by oracle: {total: 2580, parts: {both: 1295, lupin alone: 502, wolf alone: 120, differ in form: 663}}
  wolf rows by generation pin: {total: 2580, parts: {c9da6d9: 1498, b482c52: 424, "398e5f5": 351, "5c729e8": 307}}
  wolf rows by last verification: {total: 2580, parts: {wolf 0.2.8: 2153, wolf 0.2.7: 120, generation pin: 307}}
  stale wolf rows:
    total: 127
    parts:
      error-row discipline: 97
      rejected by lupin: 14
      codegen panic: 8
      nondeterministic: 4
      parse error gone: 2
      compiles now: 1
      timeout: 1
limitations:
  stale-wolf-rows: Under wolf 0.2.14 and lupin 0.1.36, 127 rows of the wolf leg fail verification.
  upstream-not-run: Answers taken from upstream data sets were not verified by running them.
