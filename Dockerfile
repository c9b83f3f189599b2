# Any base with Python 3.11 or later, and its venv module, as `python3`.
ARG BASE_IMAGE=python:3.12-slim

FROM ${BASE_IMAGE} AS build
# For a site that installs through its own mirror.
ARG PIP_INDEX_URL
ARG PIP_CERT
COPY . /source
# The base install serves and screens. It has none of the training libraries, and the image needs no pip.
RUN python3 -m venv /opt/dementia-risk \
    && /opt/dementia-risk/bin/pip install --no-cache-dir /source \
    && /opt/dementia-risk/bin/pip uninstall --yes pip setuptools

FROM ${BASE_IMAGE}
COPY --from=build /opt/dementia-risk /opt/dementia-risk
COPY deploy/healthcheck.py /opt/dementia-risk/healthcheck.py
# On this address the service refuses to start without DEMENTIA_RISK_API_KEYS or a token issuer.
ENV PATH=/opt/dementia-risk/bin:/usr/local/bin:/usr/bin:/bin \
    DEMENTIA_RISK_HOST=0.0.0.0
# A number, so that Kubernetes can see that it is not root.
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s CMD ["python3", "/opt/dementia-risk/healthcheck.py"]
ENTRYPOINT ["dementia-risk"]
CMD ["serve"]
