# From the repository's root: docker build -f deploy/docker/Dockerfile -t runctl .
FROM mambaorg/micromamba:2 AS package
COPY --chown=$MAMBA_USER . /tmp/runctl
RUN /tmp/runctl/run package

FROM mambaorg/micromamba:2
COPY --from=package /tmp/runctl/dist/conda /tmp/channel
RUN micromamba install --yes --name base -c /tmp/channel -c conda-forge runctl tini \
    && micromamba clean --all --yes
USER root
RUN install -d -o "$MAMBA_USER" /var/lib/runctl
USER $MAMBA_USER_ID
ENV PATH=/opt/conda/bin:$PATH RUNCTL_HOME=/var/lib/runctl
# It collects the processes that users' commands leave behind.
ENTRYPOINT ["tini", "--"]
CMD ["runctl", "up"]
