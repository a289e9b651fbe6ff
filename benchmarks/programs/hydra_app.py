"""The least that a Hydra app can be."""

import hydra


@hydra.main(version_base=None, config_name="config")
def main(config):
    pass


main()
