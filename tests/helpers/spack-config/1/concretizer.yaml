concretizer: {static_analysis: true}
