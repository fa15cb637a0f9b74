# docker compose -f docker-compose.yml -f deploy/compose.gpu.yml up --build
services:
  dragoman:
    build:
      args:
        TORCH_INDEX_URL: "" # the default index has the CUDA build
    environment:
      DRAGOMAN_DEVICE: cuda # so that a missing card is an error, not a slow service
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
