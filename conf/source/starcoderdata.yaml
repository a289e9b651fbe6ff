# yaml-language-server: $schema=../schema/source.json
description: Source code and Markdown from public repositories.
title: StarCoderData
creator: BigCode
url: https://huggingface.co/datasets/bigcode/starcoderdata
license: other
terms:
  - Users of StarCoderData must follow its terms on updates and on the removal of data.
revision: 9fc30b578cedaec69e47302df72cf00feed7c8c4
captured: afterwards
card_sha256: 7a3e42cc82fb48b6b81f2ef06eab94af33e605eff743c6a4b8a3b1852ced7c0a
fields: [content, id, max_stars_count, max_stars_repo_name, max_stars_repo_path]
fields_sha256: ddfa03121c2f5e5766eada883df62dcaef2a04540a49d849692831ae81fbddd4
params: {fields_seen_in: python, audited: "2026-07-26T05:38:59Z"}
disclosures:
  starcoderdata-terms:
    state: Code from StarCoderData stays under the terms of the repositories it came from, attribution clauses included.
