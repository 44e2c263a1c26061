<garden>
  <tree tag="007"><species>ash</species><age>40</age></tree>
  <tree tag="009"><age>9</age><species>yew</species></tree>
</garden>
