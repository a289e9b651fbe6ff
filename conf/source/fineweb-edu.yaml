# yaml-language-server: $schema=../schema/source.json
description: Educational web pages drawn from Common Crawl.
title: FineWeb-Edu
creator: HuggingFaceFW
url: https://huggingface.co/datasets/HuggingFaceFW/fineweb-edu
license: odc-by
revision: 87f09149ef4734204d70ed1d046ddc9ca3f2b8f9
captured: afterwards
card_sha256: a0cc8998a20499432b28b6575f3046b714938eb8e11b8d59a1d25ddf3716061e
fields: [dump, file_path, id, int_score, language, language_score, score, text, token_count, url]
fields_sha256: a7b0323d3e758514f936736e75a919bda456e98164299c1c1ce5970f65678f91
params: {fields_seen_in: sample-10BT, audited: "2026-07-26T05:38:59Z"}
disclosures:
  fineweb-edu-terms:
    state: FineWeb-Edu is offered under ODC-By 1.0, and Common Crawl's terms apply to it as well.
