# Deployments for two process work pools, "cpu" and "gpu", whose workers have mediastance installed and see the
# workspace at the same path. Crawling runs on the first; training and scoring on the second.
#
#   MEDIASTANCE_WORKSPACE=/srv/study prefect --no-prompt deploy --all --prefect-file deploy/prefect.yaml
name: mediastance

# The flows come from the installed package, so there is no code to fetch.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $MEDIASTANCE_WORKSPACE }}"

definitions:
  crawling: &crawling
    name: pool
    work_pool: { name: cpu }
    parameters: { workspace: "{{ $MEDIASTANCE_WORKSPACE }}", analyse_on: analyse/pool }
  modelling: &modelling
    name: pool
    work_pool: { name: gpu }
    parameters: { workspace: "{{ $MEDIASTANCE_WORKSPACE }}" }

deployments:
  - <<: *crawling
    entrypoint: mediastance.flows.ingestion.nightly
    schedules:
      - { cron: "30 4 * * *", timezone: America/New_York }
    # After downtime, all late runs start together. One catches up on every missing day, so the others are cancelled.
    concurrency_limit: { limit: 1, collision_strategy: CANCEL_NEW }
  - <<: *crawling
    entrypoint: mediastance.flows.ingestion.backfill
  - <<: *modelling
    entrypoint: mediastance.flows.analysis.analyse
  - <<: *modelling
    entrypoint: mediastance.flows.training.train
  - <<: *modelling
    entrypoint: mediastance.flows.training.distil
  - <<: *modelling
    entrypoint: mediastance.flows.training.evaluate
  - <<: *modelling
    entrypoint: mediastance.flows.training.train_snli
  - <<: *modelling
    entrypoint: mediastance.flows.labelling.labels_next
  - <<: *modelling
    entrypoint: mediastance.flows.separability.separability
