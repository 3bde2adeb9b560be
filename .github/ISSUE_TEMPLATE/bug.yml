name: Bug or wrong diagnosis
description: rdmatop failed, missed a fault, or named the wrong host or cause
body:
  - type: markdown
    attributes:
      value: Do not report a vulnerability here. SECURITY.md says how to report one.
  - type: textarea
    id: what
    attributes:
      label: What happened
      description: The command, what it printed, and what you expected. If you know the real fault, say how you found it.
    validations:
      required: true
  - type: input
    id: version
    attributes:
      label: Version
      description: The output of `rdmatop --version`.
    validations:
      required: true
  - type: markdown
    attributes:
      value: |
        ### Before you attach a bundle

        A bundle lets us replay what rdmatop saw. Make it on the host, with a period that covers the fault:

        ```
        sudo rdmatop bundle ticket.tar.gz --since 2h
        ```

        **Anyone can download what you attach, as soon as it is uploaded.** A bundle holds:

        - the names of the host, its users, processes, pods and cgroups, and the numbers of its jobs
        - IP addresses, GIDs and GUIDs, and the names and ports of switches; with tracing, each QP's peer
        - modules' serial numbers, and the versions of the system, drivers and firmware
        - the kernel's log lines about RDMA, PCIe and these NICs
        - counters and findings over that period, and each job's `NCCL_IB_TC`, `NCCL_IB_SL` and `NCCL_IB_GID_INDEX`

        It holds no token, no command line, and nothing else of a job's environment but a Slurm array's numbers.
        To read it first, unpack it with `tar -xzf ticket.tar.gz`. `rdmatop --replay ticket.tar.gz` shows its history.
  - type: textarea
    id: bundle
    attributes:
      label: Bundle
      description: >-
        Drop `ticket.tar.gz` here. If you may not publish it, paste the output of `rdmatop doctor --markdown` and
        `rdmatop info`, with the names changed. For `triage`, add the lines of the job's log around its first error.
