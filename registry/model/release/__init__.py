"""The policy, the digest and the gate: what decides a release."""
