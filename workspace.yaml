load_from:
  - python_module:
      module_name: ideatrace.orchestration.definitions
      location_name: ideatrace
