# yaml-language-server: $schema=../schema/source.json
description: >-
  The wolf leg. Many of its prompts quote the wolf-lang test corpus, its specification or the wolf-book exercises.
  Teacher models or the toolchain supplied the answers.
title: wolf-lang and wolf-book
creator: wolffe-lang
url: https://github.com/wolffe-lang
license: GPL-3.0-or-later
permission:
  license: CC-BY-4.0
  statement: >-
    As the copyright holder, wolffe-lang lets these GPL-3.0-or-later excerpts be shared under CC BY 4.0 through
    version 1.0 of the wolf Training Data Permission.
params:
  permission: {file: LICENSE-TRAINING-DATA, sha256_prefix: "39d16667", merged: "2026-09-22"}
